name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run
  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Make a project of the sample
        run: cp -r testdata/demo "$RUNNER_TEMP/demo"
      - uses: ./packaging/action
        with:
          working-directory: ${{ runner.temp }}/demo
          args: src/cart.ts
