"""The styles step: train what can be trained, and give every student a profile."""
