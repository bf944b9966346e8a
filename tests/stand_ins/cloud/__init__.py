"""Stands in for EC2 and for SkyPilot's clouds. Its machines are processes that run the real set-up script."""
