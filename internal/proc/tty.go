package proc

import "golang.org/x/sys/unix"

// LineMode reports whether a terminal hands its program one line at a time, as it does
// for a script that calls read, and not key by key.
func LineMode(tty string) bool {
	fd, err := unix.Open(tty, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer unix.Close(fd)
	settings, err := unix.IoctlGetTermios(fd, getTermios)
	return err != nil || settings.Lflag&unix.ICANON != 0
}
