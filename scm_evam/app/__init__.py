"""The app: a local web page that takes choices, calls the workflow, and shows the result."""
