"""How far each student has come, and what they could study next."""
