# A pre-merge gate. Copy it to .github/workflows/, and make "gate" the required check, not "fuzz".
# The runner needs layoutfuzz and its python3 on PATH, with your kernels' PyTorch and dependencies.
#
# A pull request can edit this file, so the "if" below stops only accidents. To enforce it:
# - In Settings > Actions > General, choose "Require approval for all external contributors", and
#   approve no fork's run that changes .github/. In a private repository, leave "Run workflows from
#   fork pull requests" off.
# - Require a code owner's review for .github/ and for the baseline.
# Never use pull_request_target here: it needs no approval, and has the repository's secrets.
name: layoutfuzz gate

on: pull_request

permissions:
  contents: read

jobs:
  fuzz:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The merge commit and its base, for --changed-since.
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
      - name: Gate
        run: |
          layoutfuzz gate --target flaggems --device cuda --jobs 8 --deadline 25m \
            --baseline layoutfuzz-baseline.json --changed-since HEAD^ --out gate
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: gate
          path: gate

  # GitHub counts a skipped job as a success, so this one always runs.
  gate:
    needs: fuzz
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions: {}
    steps:
      - name: Require a test that passed
        env:
          RESULT: ${{ needs.fuzz.result }}
        run: |
          if [ "$RESULT" = skipped ]; then
            echo "::error::A fork is not tested. Review it, then open a pull request from a branch here."
          fi
          test "$RESULT" = success
