"""The rules that compose tagged parts into a `Query`, shared by the languages."""
