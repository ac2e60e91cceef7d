# A pre-merge gate. Copy it to .github/workflows/.
# The runner needs layoutfuzz on PATH, built against the PyTorch that your kernels use.
name: layoutfuzz gate

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: self-hosted
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The merge commit and its base, for --changed-since.
      - name: Gate
        run: |
          layoutfuzz gate --target flaggems --device cuda --jobs 8 \
            --baseline layoutfuzz-baseline.json --changed-since HEAD^ --out gate
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: gate
          path: gate
