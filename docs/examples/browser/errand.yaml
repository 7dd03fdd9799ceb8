goal: Place and confirm an order for a small sample pouch of Japanese green sencha.
instructions: Open the shop if the page is blank, and then click through it.
mcp: playwright
observe: {tool: browser_snapshot}
verify: {tool: browser_snapshot, contains: "Thank you: Japanese green sencha, Small sample pouch"}

# A snapshot is text, so patterns find the lists in it.
lists:
  blank: 'Page URL: (about:blank)'
  buttons: 'button "[^"]*".*\[ref=(\w+)\]'

actions:
  open:
    description: Open the shop.
    when: blank
    tool: browser_navigate
    args: {url: "{url}"}
    params:
      url: {input: true}
  click:
    description: Click a button on the page.
    tool: browser_click
    args: {target: "{button}"}
    params:
      button: {from: buttons}
