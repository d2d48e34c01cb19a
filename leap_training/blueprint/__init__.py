"""LEAP's offline half: the planners' data, their training and their scores."""
