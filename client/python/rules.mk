.PHONY: lint-python
lint-python:
	$(PYTHON) -m black -q --check --diff -l 100 client/python
	$(PYTHON) -m flake8 client/python/learnd
	$(PYTHON) -m mypy --config-file client/python/pyproject.toml --cache-dir $(BUILD)/mypy \
		--no-error-summary client/python/learnd
