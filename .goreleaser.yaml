version: 2
project_name: hemi

before:
  hooks:
    - mkdir -p .release/completions
    - sh -c 'for shell in bash zsh fish powershell; do go run ./cmd/hemi completion $shell > .release/completions/hemi.$shell; done'
    - sh -c 'go run -ldflags "-X github.com/hemi/hemi/cmd.version={{ .Version }}" ./cmd/hemi manual man > .release/hemi.1'

builds:
  - main: ./cmd/hemi
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/hemi/hemi/cmd.version={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - { src: providers/internal/catalog/LICENSE.litellm, strip_parent: true }
      - README.md
      - CONTRIBUTING.md
      - docs
      - { src: .release/completions/*, dst: completions, strip_parent: true }
      - { src: .release/hemi.1, dst: man, strip_parent: true }
