package page

import (
	"net/http"
	"slices"
)

// maxFailedSheets bounds the list. A sheet that is left off it only slows a read.
const maxFailedSheets = 50

// noteSheet records whether a request that has ended brought its style sheet. To
// the probe, one that failed looks like one that it may not read. It needs Page.mu.
func (p *Page) noteSheet(r *request) {
	f := p.frames[r.frame]
	if f == nil || r.sheet == "" {
		return
	}
	f.failedSheets = slices.DeleteFunc(f.failedSheets, func(address string) bool { return address == r.sheet })
	if (r.entry.Status == 0 && r.entry.Error != "" || r.entry.Status >= http.StatusBadRequest) && len(f.failedSheets) < maxFailedSheets {
		f.failedSheets = append(f.failedSheets, r.sheet)
	}
}

func (p *Page) failedSheets(d *document) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(d.frame.failedSheets)
}
