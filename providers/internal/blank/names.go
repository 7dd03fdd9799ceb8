package blank

import (
	"slices"
	"strings"
)

// A role is what a variable's name says of its value.
type role int

const (
	unknown role = iota
	// setting is a host, a path, a limit or the like.
	setting
	credential
)

var (
	credentialEndings = []string{
		"key", "keys", "token", "secret", "secrets", "password", "passwd", "passphrase", "credential", "credentials",
	}
	credentialWords = []string{"pass", "pw", "pat", "auth", "dsn", "webhook", "salt", "pepper", "cookie", "pin"}
	// settingWords end the name of what only describes something, be that a credential.
	settingWords = strings.Fields(`host hostname hosts domain origin origins address addr port url uri endpoint
		file path dir directory folder root home sock socket name user username email db database schema table
		bucket queue topic project namespace cluster image tag version branch commit sha model provider driver
		backend engine region zone env environment stage mode level format type algorithm method header prefix
		scope scopes issuer audience id locale lang tz timezone date timeout ttl expiry lifetime length size limit
		count enabled options opts flags args command cmd helper`)
	// openKeys come before "key" in the name of one that opens nothing.
	openKeys = strings.Fields("public publishable primary foreign partition sort hash cache routing config idempotency")
)

func roleOf(name string) role {
	words := wordsOf(name)
	if len(words) == 0 {
		return unknown
	}
	last := words[len(words)-1]
	if slices.Contains(settingWords, last) {
		return setting
	}
	for i, word := range words {
		isEnding := func(ending string) bool { return strings.HasSuffix(word, ending) }
		switch {
		case word == "key" && i > 0 && slices.Contains(openKeys, words[i-1]):
			return setting
		case word == "pwd" && i > 0, slices.Contains(credentialWords, word),
			slices.ContainsFunc(credentialEndings, isEnding):
			return credential
		}
	}
	return unknown
}

// wordsOf splits DB_PASSWORD_2, db-password and dbPassword alike into "db" and "password".
func wordsOf(name string) []string {
	var spaced strings.Builder
	for i := range len(name) {
		if i > 0 && isUpper(name[i]) && isLower(name[i-1]) {
			spaced.WriteByte(' ')
		}
		spaced.WriteByte(name[i])
	}
	return strings.FieldsFunc(strings.ToLower(spaced.String()), func(r rune) bool { return r < 'a' || r > 'z' })
}
