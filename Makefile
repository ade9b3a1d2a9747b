.PHONY: build test

build:
	CGO_ENABLED=0 go build -trimpath -o bin/tfl-run ./cmd/tfl-run

test:
	go test ./...
