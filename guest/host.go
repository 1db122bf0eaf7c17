//go:build cgo

package guest

// Client is false in the build that runs on the host.
const Client = false
