package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/tabwire/tabwire/session/browser"
)

// Storage is a context's login. Its JSON is Playwright's storage state.
type Storage struct {
	Cookies []Cookie        `json:"cookies"`
	Origins []OriginStorage `json:"origins"`
}

// Cookie is one cookie. Expires is in Unix seconds, and -1 for a session cookie.
type Cookie struct {
	Name         string  `json:"name"`
	Value        string  `json:"value"`
	Domain       string  `json:"domain"`
	Path         string  `json:"path"`
	Expires      float64 `json:"expires"`
	HTTPOnly     bool    `json:"httpOnly"`
	Secure       bool    `json:"secure"`
	SameSite     string  `json:"sameSite"`
	PartitionKey string  `json:"partitionKey,omitempty"`
	// CrossSiteAncestor is the rest of a partition's key. Playwright takes it to be true if it is absent.
	CrossSiteAncestor *bool `json:"_crHasCrossSiteAncestor,omitempty"`
}

// OriginStorage is one origin's local storage.
type OriginStorage struct {
	Origin       string `json:"origin"`
	LocalStorage []Item `json:"localStorage"`
}

// Item is one entry of local storage.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// storageIndex lists the origins that may have local storage, which the browser
// cannot. It keeps what each held when last read, to spare reading it again.
type storageIndex struct {
	mu     sync.Mutex
	items  map[string][]Item
	visits map[string]int // The origins that a page has been on since they were last read.
}

func (x *storageIndex) visit(origin string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.visits == nil {
		x.visits = map[string]int{}
	}
	if origin != "" {
		x.visits[origin]++
	}
}

func (x *storageIndex) unread() map[string]int {
	x.mu.Lock()
	defer x.mu.Unlock()
	return maps.Clone(x.visits)
}

// set records an origin's items. They are final if no page has visited it since
// the count of visits was taken.
func (x *storageIndex) set(origin string, items []Item, visits int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.items == nil {
		x.items = map[string][]Item{}
	}
	if x.items[origin] = items; len(items) == 0 {
		delete(x.items, origin)
	}
	if x.visits[origin] == visits {
		delete(x.visits, origin)
	}
}

func (x *storageIndex) all() []OriginStorage {
	x.mu.Lock()
	defer x.mu.Unlock()
	origins := []OriginStorage{}
	for _, origin := range slices.Sorted(maps.Keys(x.items)) {
		origins = append(origins, OriginStorage{origin, x.items[origin]})
	}
	return origins
}

// readStorage needs no probe, so that it also runs in a bare tab.
const readStorage = `Object.keys(localStorage).sort().map((name) => ({name, value: localStorage.getItem(name)}))`

// Storage returns the cookies and local storage of the page's context.
func (p *Page) Storage(ctx context.Context) (*Storage, error) {
	f := p.family
	unread, open := f.storage.unread(), f.openOrigins()
	var closed []string
	for origin := range unread {
		if holder := open[origin]; holder == nil || holder.readStorage(ctx, origin) != nil {
			closed = append(closed, origin)
		}
	}
	err := f.visitBlank(ctx, closed, func(string) string { return readStorage }, func(origin string, items []Item) {
		if open[origin] != nil {
			unread[origin] = 0
		}
		f.storage.set(origin, items, unread[origin])
	})
	if err != nil {
		return nil, failure(err)
	}
	cookies, err := f.context.Send("Storage.getCookies", params{}).Wait(ctx)
	if err != nil {
		return nil, failure(err)
	}
	storage := &Storage{Cookies: []Cookie{}, Origins: f.storage.all()}
	for _, c := range cookies.Get("cookies").Array() {
		cookie := Cookie{
			Name: c.Get("name").Str, Value: c.Get("value").Str, Domain: c.Get("domain").Str, Path: c.Get("path").Str, Expires: c.Get("expires").Num,
			HTTPOnly: c.Get("httpOnly").Bool(), Secure: c.Get("secure").Bool(), SameSite: "Lax", PartitionKey: c.Get("partitionKey.topLevelSite").Str,
		}
		if sameSite := c.Get("sameSite").Str; sameSite != "" {
			cookie.SameSite = sameSite
		}
		if cookie.PartitionKey != "" {
			cookie.CrossSiteAncestor = new(c.Get("partitionKey.hasCrossSiteAncestor").Bool())
		}
		storage.Cookies = append(storage.Cookies, cookie)
	}
	slices.SortFunc(storage.Cookies, func(a, b Cookie) int {
		return strings.Compare(a.Domain+" "+a.Path+" "+a.Name, b.Domain+" "+b.Path+" "+b.Name)
	})
	return storage, nil
}

// openOrigins returns a page for each origin that one is on.
func (f *family) openOrigins() map[string]*Page {
	f.mu.Lock()
	defer f.mu.Unlock()
	open := map[string]*Page{}
	for _, p := range f.pages {
		p.mu.Lock()
		open[p.main.origin] = p
		p.mu.Unlock()
	}
	return open
}

func (p *Page) readStorage(ctx context.Context, origin string) error {
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	top, err := p.top()
	if err != nil {
		return err
	}
	reply, err := p.do(ctx, top, "Runtime.evaluate", params{"expression": atOrigin(origin, readStorage), "uniqueContextId": top.world, "returnByValue": true})
	items, err := itemsOf(reply, err)
	if err == nil {
		p.family.storage.set(origin, items, 0)
	}
	return err
}

// atOrigin makes sure that a script runs where it is meant to.
func atOrigin(origin, script string) string {
	quoted, _ := json.Marshal(origin)
	return fmt.Sprintf("self.origin === %s ? JSON.stringify(%s) : null", quoted, script)
}

func itemsOf(reply gjson.Result, err error) (items []Item, _ error) {
	if err != nil {
		return nil, err
	} else if details := reply.Get("exceptionDetails"); details.Exists() {
		return nil, errors.New(exceptionText(details))
	}
	err = json.Unmarshal([]byte(reply.Get("result.value").Str), &items)
	return items, err
}

// Restore puts a login into the page's context. It comes before any navigation.
func (p *Page) Restore(ctx context.Context, storage *Storage) error {
	cookies := []params{}
	for _, c := range storage.Cookies {
		cookie := params{"name": c.Name, "value": c.Value, "domain": c.Domain, "path": c.Path, "httpOnly": c.HTTPOnly, "secure": c.Secure}
		if c.Expires > 0 {
			cookie["expires"] = c.Expires
		}
		if c.SameSite != "" {
			cookie["sameSite"] = c.SameSite
		}
		if c.PartitionKey != "" {
			cookie["partitionKey"] = params{"topLevelSite": c.PartitionKey, "hasCrossSiteAncestor": c.CrossSiteAncestor == nil || *c.CrossSiteAncestor}
		}
		cookies = append(cookies, cookie)
	}
	if _, err := p.family.context.Send("Storage.setCookies", params{"cookies": cookies}).Wait(ctx); err != nil {
		return failure(fmt.Errorf("restore cookies: %w", err))
	}
	stored := map[string][]Item{}
	for _, origin := range storage.Origins {
		if len(origin.LocalStorage) > 0 && OriginOf(origin.Origin) != "" {
			stored[OriginOf(origin.Origin)] = origin.LocalStorage
		}
	}
	write := func(origin string) string {
		items, _ := json.Marshal(stored[origin])
		return fmt.Sprintf("(%s.forEach(({name, value}) => localStorage.setItem(name, value)), %s)", items, readStorage)
	}
	return failure(p.family.visitBlank(ctx, slices.Collect(maps.Keys(stored)), write, func(origin string, items []Item) { p.family.storage.set(origin, items, 0) }))
}

// visitBlank runs a script on each origin, in a spare tab whose requests are all
// answered here with an empty page, so that no site hears of it.
func (f *family) visitBlank(ctx context.Context, origins []string, script func(origin string) string, done func(origin string, items []Item)) error {
	if len(origins) == 0 {
		return nil
	}
	var tab *browser.Target
	err := f.newTarget(ctx, func(target *browser.Target) {
		tab = target
		tab.Handle(func(method string, event gjson.Result) {
			if method == "Fetch.requestPaused" {
				tab.Send("Fetch.fulfillRequest", params{
					"requestId": event.Get("requestId").Str, "responseCode": 200, "body": "",
					"responseHeaders": []params{{"name": "Content-Type", "value": "text/html"}},
				})
			}
		})
		tab.Send("Network.enable", nil)
		tab.Send("Network.setBypassServiceWorker", params{"bypass": true})
		tab.Resume()
	})
	if tab != nil {
		defer tab.Close()
	}
	if err == nil {
		_, err = tab.Do(ctx, "Fetch.enable", params{})
	}
	for _, origin := range origins {
		if err != nil {
			break
		}
		// The browser holds the next command back until this has committed.
		if _, err = tab.Do(ctx, "Page.navigate", params{"url": origin + "/"}); err != nil {
			break
		}
		var items []Item
		if items, err = itemsOf(tab.Do(ctx, "Runtime.evaluate", params{"expression": atOrigin(origin, script(origin)), "returnByValue": true})); err != nil {
			return fmt.Errorf("local storage of %s: %w", origin, err)
		}
		done(origin, items)
	}
	return err
}
