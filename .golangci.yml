version: "2"
run:
  build-tags: [sqlite_omit_load_extension, osusergo, netgo, agents, bench, runtimes]
linters:
  enable: [depguard, misspell, unconvert, unparam]
  settings:
    depguard:
      rules:
        one-runner:
          files: ["$all", "!$test", "!**/internal/proc/*.go", "!**/e2e/**", "!**/bench/**"]
          deny:
            - pkg: os/exec
              desc: start processes through internal/proc
    errcheck:
      exclude-functions:
        - (*os.File).Close
        - (*os.Root).Close
        - golang.org/x/sys/unix.Close
        - os.RemoveAll
        - os.Remove
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
