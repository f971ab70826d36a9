# `make run` serves the bundled capabilities and `make test` runs the tests. Each installs what it lacks.

TOOLS := target/test-tools
# The cargo profile of `dist` and `wheel`, and where they put their files.
PROFILE ?= release
DIST ?= dist

.PHONY: bench dist wheel run test test-tools lint schemas

# Without the packages, everything but the local sandbox still works, and that says what it lacks.
run:
	-scripts/system-packages bubblewrap python3-venv gcc libc6-dev
	cargo build --profile quick --locked
	-[ -n "$$E2B_API_KEY" ] || $(or $(CARGO_TARGET_DIR),target)/quick/naftiko-rs sandbox setup
	$(or $(CARGO_TARGET_DIR),target)/quick/naftiko-rs serve capabilities/*.yaml

# The kernels come first, so that no test spends its time limit on their install.
test: test-tools
	cargo test --locked --no-run
	[ "$$(uname)" != Linux ] || $(or $(CARGO_TARGET_DIR),target)/debug/naftiko-rs sandbox setup
	cargo test --locked

lint: test-tools
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo check --locked --all-targets --no-default-features
	git ls-files -z '*.py' | xargs -0 -r $(TOOLS)/venv/bin/ruff check --line-length 120
	git ls-files -z 'crates/*.py' | xargs -0 -r -n 1 $(TOOLS)/venv/bin/mypy --strict --python-executable $(TOOLS)/venv/bin/python
	cd crates/console && ../../$(TOOLS)/node_modules/.bin/biome ci --error-on-warnings
	$(TOOLS)/node_modules/.bin/tsc --project crates/console

dist:
	cargo build --locked --package naftiko-rs --profile $(PROFILE)
	scripts/archive $(or $(CARGO_TARGET_DIR),target)/$(PROFILE:dev=debug)/naftiko-rs $(DIST)

wheel: $(TOOLS)/python.stamp
	$(TOOLS)/venv/bin/maturin build --profile $(PROFILE) --out $(DIST)

# PARTS picks some of: calls instructions queries mcp_proxy published growth large sandboxes code_mode editing soak
# mixed_soak.
bench: target/bench-tools/ready
	scripts/system-packages postgresql valgrind
	cargo build --release --locked
	target/bench-tools/venv/bin/python -B bench/run.py $(PARTS)

target/bench-tools/ready:
	scripts/system-packages nginx wrk bubblewrap python3-venv
	python3 -m venv $(@D)/venv
	$(@D)/venv/bin/pip install --quiet ipykernel fastmcp==4.2.11
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund @toolbox-sdk/server@1.12.0 @stoplight/spectral-cli@6
	cargo install --root $(@D) rmcp-openapi-server --version 0.32.1
	touch $@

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
