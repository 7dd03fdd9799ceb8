package mcpclient

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // These register the formats that are checked.
	_ "image/jpeg"
	_ "image/png"
	"net/http"

	_ "golang.org/x/image/webp"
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
