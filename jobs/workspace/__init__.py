"""The folder that holds one site's data: its format, migrations, saved models and training rows."""
