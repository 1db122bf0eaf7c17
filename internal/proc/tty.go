package proc

import "golang.org/x/sys/unix"

// LineMode reports whether a terminal hands its program one line at a time, as it does
// for a script that calls read, and not key by key.
func LineMode(tty string) bool {
	fd, err := openTerminal(tty)
	if err != nil {
		return true
	}
	defer unix.Close(fd)
	settings, err := unix.IoctlGetTermios(fd, getTermios)
	return err != nil || settings.Lflag&unix.ICANON != 0
}

// Unread reports whether a terminal holds input that its program has yet to read. It takes none of it.
func Unread(tty string) bool {
	fd, err := openTerminal(tty)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	// Unlike FIONREAD, poll waits for input that is still on its way through the kernel.
	input := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	_, err = unix.Poll(input, 0)
	return err == nil && input[0].Revents == unix.POLLIN
}

func openTerminal(tty string) (int, error) {
	return unix.Open(tty, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}
