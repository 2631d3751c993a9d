def edited(reading, edit, previous): raise NotImplementedError
