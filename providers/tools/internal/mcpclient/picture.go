package mcpclient

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	_ "image/gif" // These register the formats that are checked.
	_ "image/jpeg"
	_ "image/png"
	"net/http"

	_ "golang.org/x/image/webp" // So does this.
)

// The limits on a result's pictures are those of the strictest services.
const (
	maxPictures = 8
	// maxPictureBytes comes to 5 MB in base64.
	maxPictureBytes = 3_750_000
	maxPictureSide  = 8000
	// maxPixels bounds the memory that checking takes.
	maxPixels = 32_000_000
)

// checkPicture returns the media type of a picture that services take.
// One that they refuse would stay in the transcript, and fail every later request.
func checkPicture(data []byte) (mediaType string, err error) {
	mediaType = http.DetectContentType(data)
	switch mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
	default:
		return "", errors.New("it is neither text nor a PNG, JPEG, GIF or WebP picture")
	}
	if len(data) > maxPictureBytes {
		return "", fmt.Errorf("the limit for a picture is %d bytes", maxPictureBytes)
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if max(size.Width, size.Height) > maxPictureSide || size.Width*size.Height > maxPixels {
		return "", fmt.Errorf("it is %d by %d, and the limit is %d pixels a side and %d in all",
			size.Width, size.Height, maxPictureSide, maxPixels)
	}
	if err == nil {
		_, _, err = image.Decode(bytes.NewReader(data))
	}
	if err != nil {
		return "", fmt.Errorf("the picture is damaged (%w)", err)
	}
	return mediaType, nil
}

// withoutBadNotes drops a PNG's optional chunks whose checksums are wrong. Viewers pass over
// them, so real pictures have them, but a strict decoder refuses the whole file.
func withoutBadNotes(data []byte) []byte {
	const (
		signature = "\x89PNG\r\n\x1a\n"
		// framing is a chunk's length, name and checksum, of four bytes each.
		framing = 12
	)
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := []byte(signature)
	for len(rest) >= framing && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-framing) {
		end := int(binary.BigEndian.Uint32(rest)) + framing
		isOptional := rest[4] >= 'a'
		if !isOptional || crc32.ChecksumIEEE(rest[4:end-4]) == binary.BigEndian.Uint32(rest[end-4:]) {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(kept, rest...)
}
