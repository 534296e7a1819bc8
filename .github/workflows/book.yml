name: book

on: [push, pull_request]

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    # Debian's chromium is an ordinary package; Ubuntu's is a snap.
    container: python:3.15-bookworm
    steps:
      - uses: actions/checkout@v6
      # The checkout belongs to another user than the container's, and a test installs from it.
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: github.event_name == 'push' && github.ref == 'refs/heads/main' && vars.PUBLISH == 'true'
    needs: validate
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v5
