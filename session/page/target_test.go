package page_test

import (
	"testing"
	"time"

	tabwire "github.com/tabwire/tabwire/clients/go"
	pb "github.com/tabwire/tabwire/proto/tabwire/v1"
)

func TestTargets(t *testing.T) {
	b := scriptedLab(t).open(t, `<div onclick="say('hit '+event.target.id)"><button id=a data-testid=pay>Pay</button><button id=b>Pay later</button>
		<p>Row one <button id=c>Remove</button></p><p>Row two <button id=d>Remove</button></p><button hidden>Pay</button><button disabled>Off</button></div>`+out)
	for _, target := range []string{`button "Pay"`, `text "Pay later"`, `testid "pay"`, `p + p > button`} {
		has(t, b.do(tabwire.Click(target)), "hit ")
	}
	if twins := b.refuse(pb.Reason_REASON_AMBIGUOUS, tabwire.Click(`button "Remove"`)).Candidates; len(twins) != 2 {
		t.Errorf("candidates: %v", twins)
	} else {
		has(t, twins[1].Line, "Row two")
	}
	b.refuse(pb.Reason_REASON_NOT_FOUND, tabwire.Click(`button "later"`))
	b.refuse(pb.Reason_REASON_NOT_FOUND, tabwire.Click(`@99999`))
	b.refuse(pb.Reason_REASON_INVALID, tabwire.Click(`); alert(1); (`))
	b.refuse(pb.Reason_REASON_DISABLED, tabwire.Click(`button "Off"`))
}

func TestNoWrongClick(t *testing.T) {
	l := scriptedLab(t)
	const wrong = `onclick="say('WRONG')"`
	for name, c := range map[string]struct {
		html    string
		refusal pb.Reason
	}{
		"overlay that appears on hover": {
			`<button onmouseenter="v.hidden=false" ` + wrong + `>Go</button><div id=v hidden style="position:fixed;inset:0" onmousedown="say('WRONG')">Offer</div>`, pb.Reason_REASON_COVERED},
		"row that is recycled on hover": {
			`<ul><li onmouseenter="n.textContent='Budget B'"><span id=n>Report A</span> <button ` + wrong + `>Go</button></ul>`, pb.Reason_REASON_STALE},
		"modal dialog":      {`<button ` + wrong + `>Go</button><dialog id=d>Sure?</dialog><script>d.showModal()</script>`, pb.Reason_REASON_COVERED},
		"inert":             {`<div inert><button ` + wrong + `>Go</button></div>`, pb.Reason_REASON_DISABLED},
		"aria-disabled":     {`<div role=button aria-disabled=true ` + wrong + `>Go</div>`, pb.Reason_REASON_DISABLED},
		"fieldset":          {`<fieldset disabled><button ` + wrong + `>Go</button></fieldset>`, pb.Reason_REASON_DISABLED},
		"no pointer events": {`<div ` + wrong + `><button style="pointer-events:none">Go</button></div>`, pb.Reason_REASON_COVERED},

		"button that steps aside on hover": {html: `<button onmouseenter="style.marginLeft='300px'" onclick="say('Done')">Go</button><div style="position:absolute;z-index:-1;inset:0" ` + wrong + `></div>`},
		"row that shows more on hover":     {html: `<ul><li onmouseenter="n.textContent='Edit'">Report A <button onclick="say('Done')">Go</button> <span id=n></span></ul>`},
		"card with a button in its middle": {html: `<div role=button aria-label=Go style="width:200px;height:100px;display:grid;place-items:center" onclick="say('Done')"><button onclick="event.stopPropagation();say('WRONG')">Delete</button>Card</div>`},
		"blur that shifts the layout":      {html: `<input autofocus id=i onblur="e.hidden=false"><div id=e hidden style="height:80px"></div><p><button onclick="say('Done')">Go</button><script>i.focus()</script>`},
		"button that is sliding in":        {html: `<button id=s onclick="say(getAnimations().length ? 'WRONG' : 'Done')">Go</button><script>s.animate({marginLeft:['600px','0']}, 900)</script>`},
		"button that pulses for ever":      {html: `<button id=s onclick="say('Done')">Go</button><script>s.animate({scale:[1,1.1]}, {duration:300,iterations:Infinity})</script>`},
		"inside a scrolled box":            {html: `<div style="height:80px;overflow:auto"><div style="height:900px"></div><button onclick="say('Done')">Go</button></div>`},
		"between two fixed bars":           {html: `<div style="position:fixed;inset:0 0 600px;background:#ccc" ` + wrong + `></div><div style="position:fixed;inset:250px 0 0;background:#ccc" ` + wrong + `></div><button style="margin:2000px 0" onclick="say('Done')">Go</button>`},
		"link around floated content":      {html: `<a href=# onclick="say('Done')"><div style="float:left">Go</div></a>`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := l.open(t, c.html+out)
			if c.refusal != 0 {
				b.refuse(c.refusal, tabwire.Click(b.ref("Go")))
			} else {
				has(t, b.do(tabwire.Click(b.ref("Go"))), "Done")
			}
			lacks(t, b.content(), "WRONG")
		})
	}
}

func TestStaleTargets(t *testing.T) {
	l := scriptedLab(t)
	const button = `<button onclick="say('Done')">Delete</button>`
	const ticking = `let i = 0; window.clock = setInterval(() => n.textContent = ++i, 20); 0`
	for name, c := range map[string]struct {
		html, change string
		stale        bool
	}{
		"renamed":              {`<button id=n onclick="say('Done')">Delete</button>`, `n.textContent = 'Delete all'`, true},
		"table row":            {`<table><tr><td id=n>Report A<td><i>3</i>` + button + `</table>`, `n.textContent = 'Budget B'`, true},
		"card":                 {`<div><h3 id=n>Report A</h3><div><i>3 kB</i>` + button + `</div></div><div><h3>Plan C</h3><div><i>1 kB</i>` + button + `</div></div>`, `n.textContent = 'Budget B'`, true},
		"question of a dialog": {`<div role=dialog><p id=n>Erase Report A?</p><div>` + button + `<button>No</button></div></div>`, `n.textContent = 'Erase Budget B?'`, true},
		"value in the row":     {`<ul><li><input id=n value="Report A">` + button + `</ul>`, `n.value = 'Budget B'`, true},
		"link's destination":   {`<a id=n href=/erase/1>Delete</a>`, `n.href = '/erase/2'`, true},
		"number changed once":  {`<ul><li>Order <b id=n>1001</b>` + button + `</ul>`, `n.textContent = 1002`, true},
		"ticking price":        {`<ul><li>Bid $<b id=n>0</b>` + button + `</ul>`, ticking, true},
		"clock beside a price": {`<ul><li>Bid $40, <b id=n>0</b> s left ` + button + `</ul>`, ticking, false},
		"another row":          {`<ul><li>Report A ` + button + `<li id=n>Plan C</ul>`, `n.textContent = 'Budget B'`, false},
		"elsewhere":            {button + `<p id=n>Idle</p>`, `n.textContent = 'Busy'`, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ann := l.open(t, c.html+out)
			ref := ann.ref("Delete")
			bob := l.attach(t, tabwire.Options{Session: ann.name, Agent: "bob"})
			bob.eval(c.change)
			for c.change == ticking && len(bob.eval("n.textContent")) < len(`"20"`) {
				time.Sleep(200 * time.Millisecond)
			}
			if c.stale {
				has(t, ann.refuse(pb.Reason_REASON_STALE, tabwire.Click(ref)).Message, "has changed")
			} else {
				has(t, ann.do(tabwire.Click(ref)), "Done")
			}
		})
	}
}

func TestRefusedTargetIsNotScrolledTo(t *testing.T) {
	l := scriptedLab(t)
	ann := l.open(t, `<button id=far style="margin-top:3000px" onclick="say('Done')">Keep</button>`+out)
	ref := ann.ref("Keep")
	l.attach(t, tabwire.Options{Session: ann.name, Agent: "bob"}).eval(`far.textContent = 'Delete'`)
	ann.refuse(pb.Reason_REASON_STALE, tabwire.Click(ref))
	has(t, ann.eval(`[scrollY]`), `[0]`)
	has(t, ann.do(tabwire.Click(ref)), "Done")
}

func TestBatchOwnChangesAreNotStale(t *testing.T) {
	b := scriptedLab(t).open(t, `<ul><li><input aria-label=Count oninput="n.textContent='Total '+value"><b id=n>Total 0</b><button onclick="say('Saved')">Save</button></ul>`+out)
	has(t, b.do(tabwire.Fill(b.ref("Count"), "3"), tabwire.Click(b.ref("Save"))), "Total 3", "Saved")
}

func TestKeysAreRefusedAfterAnotherAgentMovesTheFocus(t *testing.T) {
	l := scriptedLab(t)
	ann := l.open(t, `<input aria-label=One><input aria-label=Two>`)
	bob := l.attach(t, tabwire.Options{Session: ann.name, Agent: "bob"})
	ann.do(tabwire.Click(`textbox "One"`))
	bob.do(tabwire.Click(`textbox "Two"`))
	has(t, ann.refuse(pb.Reason_REASON_STALE, tabwire.Press("", "x")).Message, "bob")
	lacks(t, ann.content(), `"x"`)
}
