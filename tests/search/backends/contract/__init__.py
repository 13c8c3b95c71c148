"""What every back end must do. Each test here runs once for each back end that `conftest.py` lists."""
