"""What only Korean needs: its verb forms, where its particles may stand, and its word order."""
