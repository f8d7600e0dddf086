package web

import (
	"mime"
	"net/http"
	"strings"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// tracesPath is fixed by OTLP/HTTP.
const tracesPath = "/v1/traces"

func (s *Server) postTraces(w http.ResponseWriter, r *http.Request) error {
	media := mediaOf(r)
	if media != mediaJSON && media != mediaProtobuf {
		return refuse(http.StatusUnsupportedMediaType, "set Content-Type to %s or %s", mediaProtobuf, mediaJSON)
	}
	return s.receive(w, r, func(project blackboard.Project, export []byte) (err error) {
		success := "{}"
		if media == mediaProtobuf {
			success = "" // an empty message
			if export, err = s.exportAsJSON(export); err != nil {
				return err
			}
		}
		err = s.traces.Receive(r.Context(), project.ID, export, func(events []telemetry.Event) error {
			_, err := s.store(r.Context(), project, events)
			return err
		})
		if err == nil {
			send(w, http.StatusOK, media, []byte(success))
		}
		return err
	})
}

func mediaOf(r *http.Request) string {
	media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // what cannot be read matches no type
	return media
}

// exportAsJSON lets one reader serve both encodings. TracesData has the same
// fields as the export request, whose own package would bring in gRPC.
func (s *Server) exportAsJSON(export []byte) ([]byte, error) {
	s.decoding.Lock()
	defer s.decoding.Unlock()
	var traces tracepb.TracesData
	if listItems(export, traces.ProtoReflect().Descriptor(), 0) > mostItems {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the export has over %d spans, attributes and other items; lower the exporter's batch size", mostItems)
	}
	if err := (proto.UnmarshalOptions{RecursionLimit: deepestExport, DiscardUnknown: true}).Unmarshal(export, &traces); err != nil {
		return nil, configs.Invalidf("the body is not an OTLP trace export: %w; check the exporter's protocol, which must be http/protobuf", err)
	}
	return protojson.Marshal(&traces)
}

// An exportFailure is a google.rpc.Status, which is how OTLP reports an error.
type exportFailure struct {
	Message string `json:"message"`
}

// failExport answers in the encoding of the request.
func failExport(w http.ResponseWriter, r *http.Request, status int, err error) {
	const messageField = 2
	message := strings.ToValidUTF8(err.Error(), "?")
	if mediaOf(r) == mediaProtobuf {
		send(w, status, mediaProtobuf, protowire.AppendString(protowire.AppendTag(nil, messageField, protowire.BytesType), message))
	} else {
		_ = reply(w, status, exportFailure{message}) // it always has a JSON form
	}
}
