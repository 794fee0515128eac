# For .github/workflows/ in a repository with a rollcast.yaml whose `out` is rendered.
# Set the variables ROLLCAST_GIT and ROLLCAST_REV to the URL and the commit of rollcast that you use.
name: rollcast
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  rollcast:
    runs-on: ubuntu-latest
    env:
      ROLLCAST_GIT: ${{ vars.ROLLCAST_GIT }}
      ROLLCAST_REV: ${{ vars.ROLLCAST_REV }}
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/cache@v4
        id: installed
        with:
          path: ~/.cargo/bin/rollcast
          key: rollcast-${{ vars.ROLLCAST_REV }}
      - name: Install
        if: steps.installed.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$ROLLCAST_GIT" --rev "$ROLLCAST_REV" rollcast
      - name: Describe
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git worktree add --quiet --detach "$RUNNER_TEMP/base" "$BASE"
          rollcast diff --out "$RUNNER_TEMP/base/rendered" --prune --format markdown --exit-zero > "$RUNNER_TEMP/rollcast.md"
          cat "$RUNNER_TEMP/rollcast.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        # A fork's token cannot write, so its diff is in the summary only.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/rollcast.md"
      - name: Check
        run: |
          rollcast check --format github
          rollcast diff --prune
