package page

import (
	"fmt"
	"net/url"
	"strings"
	"time"
	_ "time/tzdata" // Zones are checked the same way on a machine that has no zone files.

	"github.com/go-rod/rod/lib/devices"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/language"

	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
	"github.com/tabwire/tabwire/snapshot"
)

var knownDevices = []devices.Device{
	devices.IPhoneX, devices.IPhone6or7or8, devices.IPhone6or7or8Plus, devices.IPhone5orSE, devices.IPad, devices.IPadMini,
	devices.IPadPro, devices.Pixel2, devices.Pixel2XL, devices.GalaxyS5, devices.GalaxyFold, devices.MotoG4, devices.Nexus7, devices.Nexus10,
}

func deviceNamed(name string) (devices.Device, bool) {
	for _, device := range knownDevices {
		if strings.EqualFold(device.Title, name) {
			return device, true
		}
	}
	return devices.Device{}, false
}

// CheckOptions returns a Failure that names the first bad field, or nil.
func CheckOptions(options *pb.PageOptions) error {
	for field, size := range map[string]uint32{"page.width": options.GetWidth(), "page.height": options.GetHeight()} {
		if size != 0 && (size < 100 || size > 10_000) {
			return invalid(field, "must be from 100 to 10,000 pixels")
		}
	}
	if _, ok := deviceNamed(options.GetDevice()); !ok && options.GetDevice() != "" {
		var names []string
		for _, device := range knownDevices {
			names = append(names, device.Title)
		}
		return invalid("page.device", "must be one of %s", strings.Join(names, ", "))
	}
	if agent := options.GetUserAgent(); len(agent) > 1024 || !httpguts.ValidHeaderFieldValue(agent) {
		return invalid("page.user_agent", "must be one line of at most 1,024 bytes")
	}
	if _, err := language.Parse(options.GetLocale()); err != nil && options.GetLocale() != "" {
		return invalid("page.locale", "must be a BCP 47 tag, such as de-CH")
	}
	if _, err := time.LoadLocation(options.GetTimeZone()); err != nil || options.GetTimeZone() == "Local" {
		return invalid("page.time_zone", "must be an IANA zone, such as Asia/Tokyo")
	}
	for i, kind := range options.GetBlock() {
		if resourceTypes[kind] == "" {
			return invalid(fmt.Sprintf("page.block[%d]", i), "must be an image, a font or media")
		}
	}
	if len(options.GetOrigins()) > 32 {
		return invalid("page.origins", "at most 32 are allowed")
	}
	for i, access := range options.GetOrigins() {
		if err := checkAccess(fmt.Sprintf("page.origins[%d]", i), access); err != nil {
			return err
		}
	}
	return nil
}

func checkAccess(field string, access *pb.OriginAccess) error {
	u, err := url.Parse(access.GetOrigin())
	if err != nil || OriginOf(access.GetOrigin()) == "" || strings.Trim(u.RequestURI(), "/") != "" || u.User != nil {
		return invalid(field+".origin", "must be a scheme, a host and an optional port, such as https://shop.test")
	}
	if len(access.GetHeaders()) > 64 {
		return invalid(field+".headers", "at most 64 are allowed")
	}
	for name, value := range access.GetHeaders() {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || len(name)+len(value) > 8<<10 {
			return invalid(field+".headers", "%q must be a header name with one line of at most 8 KiB", snapshot.Clip(name, 100))
		}
	}
	return nil
}
