"""The standalone panel: the Moodle plugin's teacher pages, read-only, over a workspace's results.

Each module in `view/` has a namesake in the plugin's `classes/view/` that builds the same template context.
"""
