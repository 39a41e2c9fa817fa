"""Each screen has `layout()`, and `serve(visit)`, which fills it for one browser tab."""
