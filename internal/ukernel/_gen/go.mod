module github.com/tfl-go/tfl/internal/ukernel/gen

go 1.26.0
