# Builds and tests on a system install of ROS. `.ci/run` covers the pip route.
name: colcon

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=2g # each node's pictures pass through 32 MB of shared memory
    defaults:
      run:
        shell: bash
    env:
      HF_HOME: /models
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/leap_ros
          persist-credentials: false

      - uses: actions/cache@v4
        with:
          path: /models
          key: models-${{ hashFiles('src/leap_ros/config/cpu.yaml') }}

      - name: Install the ROS dependencies
        run: |
          apt-get update
          apt-get install -y --no-install-recommends libusb-1.0-0 make python3-dev python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install -y --ignore-src --from-paths src --rosdistro "$ROS_DISTRO"

      - name: Install the Python libraries
        working-directory: src/leap_ros
        run: |
          python3 -m venv --system-site-packages /venv
          make -s requirements > /tmp/requirements.txt
          # The runner has no GPU, and little room for CUDA's libraries.
          /venv/bin/pip install --no-cache-dir --no-deps -c constraints.txt \
            --index-url https://download.pytorch.org/whl/cpu torch torchvision
          /venv/bin/pip install --no-cache-dir -c constraints.txt -r /tmp/requirements.txt \
            torch hypothesis rf-cutie
          # launch_testing's plugin fails on pytest 9.
          /venv/bin/pip install --no-cache-dir 'pytest<9'

      - name: Build
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          source /venv/bin/activate
          python -m colcon build --cmake-args -DPython3_EXECUTABLE=/venv/bin/python

      - name: Test
        run: |
          source /venv/bin/activate
          source install/setup.bash
          python -m colcon test --event-handlers console_direct+ --return-code-on-test-failure

      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs-${{ matrix.distro }}
          path: log
