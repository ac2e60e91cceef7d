# A nightly campaign in four shards, merged into one report. Copy it to .github/workflows/.
# The runners need layoutfuzz and its python3 on PATH, with your kernels' PyTorch and dependencies.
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
        with:
          persist-credentials: false
      # For this job only: nothing is installed on the runner. Build any compiled extension here too.
      - name: Use the checkout's code
        run: |
          export PYTHONPATH="$GITHUB_WORKSPACE/src${PYTHONPATH:+:$PYTHONPATH}"
          echo "PYTHONPATH=$PYTHONPATH" >> "$GITHUB_ENV"
          # The import hook of an editable install can outrank PYTHONPATH.
          found=$(python3 -c 'import importlib.util as u; print(u.find_spec("flag_gems").origin)')
          if [ ! "$found" -ef src/flag_gems/__init__.py ]; then
            echo "::error::Python loads $found, not the checkout's copy"
            exit 1
          fi
      - name: Search
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # Status 1 means findings, which the merge reports once.
        run: |
          layoutfuzz run --target flaggems --device cuda --jobs 8 --time 2h --deadline 170m \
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
        with:
          persist-credentials: false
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
