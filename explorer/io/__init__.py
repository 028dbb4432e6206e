"""Reading and writing scikit-learn estimators."""
