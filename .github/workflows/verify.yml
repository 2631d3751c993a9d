# Checks what a pull request does to the models' grain and to the numbers, and posts one summary.
# docs/pull-requests.md says how to use it in your own project.
name: t2sql verify

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: verify-${{ github.ref }}
  cancel-in-progress: true

env:
  PROJECT: dbt_project # the folder that holds dbt_project.yml and profiles.yml
  T2SQL_SOURCE: . # a path, or git+URL@TAG
  BASE_TARGET: prod # the target that has the base branch's numbers. It is only read.
  DO_NOT_TRACK: "1"

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip

      - name: Install t2sql and dbt
        run: pip install "$T2SQL_SOURCE"

      - name: Compile the base branch
        id: base
        if: github.event_name == 'pull_request'
        working-directory: ${{ env.PROJECT }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git checkout --quiet --detach "$BASE"
          dbt deps
          # Only t2sql's own example has no production database to read.
          if [ "$T2SQL_SOURCE" = . ]; then dbt build --target "$BASE_TARGET"; fi
          dbt compile --target "$BASE_TARGET" --target-path "$RUNNER_TEMP/state"
          git checkout --quiet --force --detach "$GITHUB_SHA"
          echo "STATE=$RUNNER_TEMP/state" >> "$GITHUB_ENV"

      - name: Build the project
        id: build
        working-directory: ${{ env.PROJECT }}
        run: dbt deps && dbt build

      # Also after a failed build: a broken key may be why it failed.
      - name: Check what the change does to each model's grain
        if: ${{ !cancelled() && steps.base.outcome == 'success' }}
        run: >-
          t2sql check --project-dir "$PROJECT" --state "$STATE" --example
          --format github --report reports/1-check.md

      - name: Compare the numbers with the base branch's
        if: ${{ !cancelled() && steps.base.outcome == 'success' && steps.build.outcome == 'success' }}
        run: >-
          t2sql verify --project-dir "$PROJECT" --state "$STATE" --against "$BASE_TARGET"
          --report reports/2-numbers.md --report reports/numbers.xml --report reports/numbers.json

      # Without a baseline an edited question could not be told from an old one, so all of them run.
      - name: Verify the questions
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: |
          [ -f "$PROJECT/t2sql-baseline.json" ] || STATE=
          t2sql verify --project-dir "$PROJECT" ${STATE:+--state "$STATE"} \
            --report reports/3-verify.md --report reports/verify.xml --report reports/verify.json

      - name: Show the summary on the run's page
        id: summary
        if: ${{ !cancelled() && hashFiles('reports/*.md') != '' }}
        run: awk 'FNR == 1 { print "" } 1' reports/*.md | tee "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"

      # A fork's token can't write comments.
      - name: Post the summary, in place of the last one
        if: ${{ !cancelled() && steps.summary.outcome == 'success' && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARK: <!-- t2sql -->
        run: |
          body="$RUNNER_TEMP/comment.md"
          { echo "$MARK"; awk '{ size += length + 1 } size < 65000' "$RUNNER_TEMP/summary.md"; } > "$body"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.type == "Bot" and (.body | startswith(env.MARK))) | .id'
          last=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$last" ]; then
            gh api --silent --method PATCH "$issues/comments/$last" --field "body=@$body"
          else
            gh api --silent "$issues/$NUMBER/comments" --field "body=@$body"
          fi

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: t2sql-verify
          path: reports
          if-no-files-found: ignore
