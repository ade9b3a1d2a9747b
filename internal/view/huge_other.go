//go:build !linux

package view

func preferHugePages([]byte) {}
