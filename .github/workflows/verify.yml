# Fails when a change breaks a canned question. docs/ci.md says how to use it in your own project.
name: t2sql verify

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: verify-${{ github.ref }}
  cancel-in-progress: true

env:
  PROJECT: dbt_project # the folder that holds dbt_project.yml and profiles.yml
  T2SQL_SOURCE: . # a path, or git+URL@TAG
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

      - name: Build the project
        working-directory: ${{ env.PROJECT }}
        run: dbt deps && dbt build

      # Without a baseline an edited question could not be told from an old one, so all of them run.
      - name: Parse the base branch, to run only what the change reaches
        if: github.event_name == 'pull_request' && hashFiles(format('{0}/t2sql-baseline.json', env.PROJECT)) != ''
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" "$BASE"
          cd "$RUNNER_TEMP/base/$PROJECT"
          dbt deps && dbt parse
          echo "STATE=$PWD/target" >> "$GITHUB_ENV"

      - name: Verify the questions
        run: >-
          t2sql verify --project-dir "$PROJECT" ${STATE:+--state "$STATE"}
          --report reports/verify.md --report reports/verify.xml --report reports/verify.json

      - name: Show the report on the run's page
        if: ${{ !cancelled() && hashFiles('reports/verify.md') != '' }}
        run: cat reports/verify.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: t2sql-verify
          path: reports
          if-no-files-found: ignore
