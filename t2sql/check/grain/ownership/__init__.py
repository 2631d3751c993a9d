"""Expressions and conditions: what determines each value, and which rows own it."""
