# A nightly campaign in four shards, merged into one report. Copy it to .github/workflows/.
# The runners need layoutfuzz on PATH, built against the PyTorch that your kernels use.
name: layoutfuzz nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: self-hosted
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - name: Search
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # Status 1 means findings, which the merge reports once.
        run: |
          layoutfuzz run --target flaggems --device cuda --jobs 8 --time 2h \
            --seed "$GITHUB_RUN_NUMBER" --shard "$SHARD/$SHARDS" --out part || test $? -eq 1
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: part-${{ matrix.shard }}
          path: part
          overwrite: true

  merge:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: part-*
          path: parts
      - name: Merge
        run: layoutfuzz merge parts/* --out nightly
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          layoutfuzz report nightly --format markdown >> "$GITHUB_STEP_SUMMARY"
          layoutfuzz report nightly --format html > nightly/report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: nightly
          path: nightly
          overwrite: true
