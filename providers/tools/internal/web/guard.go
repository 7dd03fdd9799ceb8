package web

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Guard returns the check for each address that fetch_url is about to dial. It refuses
// all that is not on the public internet, unless allowed names it: as a host, a host and port, or a range.
func Guard(allowed []string) func(host string, addr netip.AddrPort) error {
	return func(host string, addr netip.AddrPort) error {
		ip := addr.Addr().Unmap().WithZone("")
		names := []string{
			strings.ToLower(host), strings.ToLower(net.JoinHostPort(host, strconv.Itoa(int(addr.Port())))),
			ip.String(), addr.String(),
		}
		covers := func(entry string) bool {
			prefix, err := netip.ParsePrefix(entry)
			return slices.Contains(names, entry) || err == nil && prefix.Contains(ip)
		}
		if isPublic(ip) || slices.ContainsFunc(allowed, covers) {
			return nil
		}
		return fmt.Errorf("%s is a private address (%s), which only the user can allow, in HARNESS_FETCH_ALLOW", host, ip)
	}
}

func isPublic(ip netip.Addr) bool {
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) }
	switch raw := ip.As16(); {
	case within("64:ff9b::/96"): // NAT64 and 6to4 carry an IPv4 address inside
		return isPublic(netip.AddrFrom4([4]byte(raw[12:])))
	case within("2002::/16"):
		return isPublic(netip.AddrFrom4([4]byte(raw[2:6])))
	case ip.Is6():
		return within("2000::/3") && !within("2001::/32")
	}
	reserved := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "168.63.129.16/32"}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !slices.ContainsFunc(reserved, within)
}
