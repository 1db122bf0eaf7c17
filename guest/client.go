//go:build !cgo

package guest

// Client is true in the build that runs inside guests. Without cgo there is no SQLite, so it can be nothing else.
const Client = true
