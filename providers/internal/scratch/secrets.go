package scratch

import (
	"hash/fnv"
	"math/rand/v2"
	"strings"
)

// Token makes up a secret of n letters and digits, which is the same for the same seed.
func Token(seed string, n int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	hash := fnv.New64a()
	hash.Write([]byte(seed))
	random := rand.New(rand.NewPCG(hash.Sum64(), 0))
	token := make([]byte, n)
	for i := range token {
		token[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(token)
}

// PrivateKey makes up a key file of the kind, such as "RSA ", and also returns its secret lines.
func PrivateKey(kind string) (file string, lines []string) {
	for _, seed := range []string{"a", "b", "c", "d"} {
		lines = append(lines, Token(kind+seed, 30)+"+/"+Token(seed+kind, 32))
	}
	lines = append(lines, Token(kind, 10)+"==")
	label := kind + "PRIVATE " + "KEY-----\n"
	return "-----BEGIN " + label + strings.Join(lines, "\n") + "\n-----END " + label, lines
}
