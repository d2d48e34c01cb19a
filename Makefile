PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SHARE := $(VENV)/share/leap_ros

# DDS stays on this machine unless the caller says otherwise.
export ROS_AUTOMATIC_DISCOVERY_RANGE ?= LOCALHOST

# The stamp is named after the inputs' content, so a checkout or a lint setting costs no rebuild.
INPUTS := CMakeLists.txt constraints.txt package.xml setup.py $(sort $(wildcard \
	action/*.action msg/*.msg srv/*.srv cmake/* compat/*/*.* compat/*/msg/*))
CHECKSUM := $(firstword $(shell \
	{ pwd -P; cksum $(INPUTS); sed '/^\[tool.ruff\]/,$$d' pyproject.toml; } | cksum))
INSTALLED := $(VENV)/.installed-$(CHECKSUM)

.PHONY: demo test lint format setup requirements

demo: setup
	$(BIN)/leap demo $(ARGS)

# Two files at a time, with a thread each.
test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: setup
	$(BIN)/ruff check --no-cache .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: setup
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Links, so that edits apply at once. Launch files are linked one by one because `ros2 launch`
# does not search a linked folder.
setup: $(INSTALLED)
	@ln -sfnT "$(CURDIR)/config" $(SHARE)/config
	@mkdir -p $(SHARE)/launch
	@find $(SHARE)/launch -xtype l -delete
	@for file in $(wildcard launch/*.*); do ln -sf "$(CURDIR)/$$file" $(SHARE)/launch/; done

# What pip must add to a ROS install, for the colcon route.
requirements:
	@sed -n '/^dependencies = \[/,/^]/{/"ros-jazzy-/d;s/^ *"\([^"]*\)".*/\1/p;}' pyproject.toml

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 10) <= sys.version_info < (3, 13) or \
		sys.exit("Python 3.10 to 3.12 is needed: try make PYTHON=python3.12")'
	@echo "==> Creating $(VENV)"
	$(PYTHON) -m venv $(VENV)

# A sourced ROS install must not mix with the ROS wheels.
unexport AMENT_PREFIX_PATH PYTHONPATH

$(INSTALLED): | $(BIN)/pip
	@echo "==> Installing the dependencies (about 7 GB the first time) and compiling the interfaces"
	@rm -f $(VENV)/.installed-*
	CMAKE_ARGS=-DLEAP_INSTALL_SHARE=OFF $(BIN)/pip install -c constraints.txt -e '.[dev]'
	@rm -rf $(SHARE)/config $(SHARE)/launch
	@touch $@
