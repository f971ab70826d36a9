# `make run` serves the bundled capabilities and `make test` runs the tests. Each installs what it lacks.

TOOLS := target/test-tools
# The cargo profile of `dist` and `wheel`, and where they put their files.
PROFILE ?= release
DIST ?= dist

.PHONY: dist wheel run test test-tools lint schemas

run:
	scripts/system-packages bubblewrap python3-venv gcc libc6-dev
	cargo build --release --locked
	target/release/naftiko-rs serve capabilities/*.yaml

test: test-tools
	cargo test --locked

lint: test-tools
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo check --locked --package naftiko-rs --no-default-features
	git ls-files -z '*.py' | xargs -0 -r $(TOOLS)/venv/bin/ruff check --line-length 120
	git ls-files -z 'crates/*.py' | xargs -0 -r -n 1 $(TOOLS)/venv/bin/mypy --strict --python-executable $(TOOLS)/venv/bin/python

dist:
	cargo build --locked --profile $(PROFILE)
	scripts/archive $(or $(CARGO_TARGET_DIR),target)/$(PROFILE:dev=debug)/naftiko-rs $(DIST)

wheel: $(TOOLS)/python.stamp
	$(TOOLS)/venv/bin/maturin build --profile $(PROFILE) --out $(DIST)

schemas:
	cargo run --quiet -- schema > target/capability.schema.json
	mv target/capability.schema.json schemas/

test-tools:
	scripts/system-packages $$(sed 's/#.*//' tests/apt-packages.txt)
	$(MAKE) --no-print-directory $(TOOLS)/python.stamp $(TOOLS)/node.stamp

$(TOOLS)/python.stamp: tests/requirements.txt
	python3 -m venv $(TOOLS)/venv
	$(TOOLS)/venv/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(TOOLS)/node.stamp: tests/package.json
	command -v npm >/dev/null || scripts/system-packages npm
	mkdir -p $(TOOLS)
	cp $< $(TOOLS)/package.json
	npm install --prefix $(TOOLS) --no-audit --no-fund --no-package-lock --loglevel error
	touch $@
