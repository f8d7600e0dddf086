package setup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"dissonance/assembly"
	"dissonance/cmd/dissonance/internal/granite"
	"dissonance/configs"
)

// quantization is the usual balance of size and quality, and what Ollama's registry serves.
const quantization = "q4_K_M"

// chatML is a chat format that many models share, and that Ollama fails to recognise
// where the maker has added a default system prompt to it.
const chatML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"

var (
	hubName = regexp.MustCompile(`^(?:https://)?(?:(?:huggingface|hf)\.co/)?(\w[\w-]*/\w[\w.-]*)/?$`)
	// plainFile keeps a name from the hub inside the download folder.
	plainFile   = regexp.MustCompile(`^\w[\w.+-]*$`)
	ggufFile    = regexp.MustCompile(`(?i)\.gguf$`)
	sourceFile  = regexp.MustCompile(`^(model.*\.safetensors(\.index\.json)?|(config|generation_config|tokenizer|tokenizer_config|special_tokens_map|added_tokens)\.json|tokenizer\.model|chat_template\.jinja)$`)
	weightsFile = regexp.MustCompile(`\.safetensors$`)
)

// A hubModel is the files to fetch from one Hugging Face repository.
type hubModel struct {
	repository string
	// named is the repository that the user asked for, where this one stands in for it.
	named string
	// chatML is set where that one's chat format is [chatML].
	chatML bool
	files  []hubFile
	// convert is set for the maker's own weights, as against a GGUF file that is ready to run.
	convert bool
}

type hubFile struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	// ID is git's hash of the file, and LFS.ID the SHA-256 of a large one.
	ID  string `json:"oid"`
	LFS struct {
		ID string `json:"oid"`
	} `json:"lfs"`
}

// hubGet asks the hub, or the mirror that HF_ENDPOINT names, for what is at path from offset on.
func hubGet(ctx context.Context, path string, offset int64) (*http.Response, error) {
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint+"/"+path, nil)
	if err != nil {
		return nil, err
	}
	if token := os.Getenv("HF_TOKEN"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token) // net/http drops it on a redirect to another domain
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return response, err
	}
	defer response.Body.Close()
	err = fmt.Errorf("the hub answered %s", response.Status)
	if slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, response.StatusCode) {
		err = configs.Invalidf("%w; check the name, and set HF_TOKEN if the model is gated", err)
	}
	return nil, err
}

// findOnHub lists a repository and picks its files: a 4-bit GGUF if it has one, or else the maker's weights.
func findOnHub(ctx context.Context, name string) (hubModel, error) {
	match := hubName.FindStringSubmatch(strings.TrimSpace(name))
	if match == nil {
		return hubModel{}, configs.Invalidf("%q is not a Hugging Face model; write it like %s", name, HubSeat)
	}
	model := hubModel{repository: match[1]}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var files []hubFile
	response, err := hubGet(ctx, "api/models/"+model.repository+"/tree/main", 0)
	if err == nil {
		defer response.Body.Close()
		err = json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&files)
	}
	if err != nil {
		return hubModel{}, fmt.Errorf("cannot list %s: %w", model.repository, err)
	}
	files = matching(files, plainFile)
	ggufs := slices.DeleteFunc(matching(files, ggufFile), func(f hubFile) bool { return strings.Contains(f.Path, "mmproj") })
	switch preferred := matching(ggufs, regexp.MustCompile("(?i)"+quantization)); {
	case len(preferred) == 1:
		model.files = preferred
	case len(ggufs) == 1:
		model.files = ggufs
	default:
		model.files, model.convert = matching(files, sourceFile), true
		if len(matching(model.files, weightsFile)) == 0 {
			return hubModel{}, configs.Invalidf("%s has neither safetensors weights nor one %s GGUF file; name another model",
				model.repository, quantization)
		}
	}
	return model, nil
}

func matching(files []hubFile, pattern *regexp.Regexp) []hubFile {
	return slices.DeleteFunc(slices.Clone(files), func(f hubFile) bool { return !pattern.MatchString(f.Path) })
}

// tag is the model's name in Ollama. It keeps the account, which is evidence of lineage.
func (m hubModel) tag() string { return strings.ToLower(cmp.Or(m.named, m.repository)) }

func (m hubModel) size() (bytes int64) {
	for _, file := range m.files {
		bytes += file.Size
	}
	return bytes
}

// room is the disk that the import takes at its peak: the download and Ollama's
// copy, and for a conversion also a 16-bit file and the 4-bit one.
func (m hubModel) room() int64 {
	if m.convert {
		return m.size() * 7 / 2
	}
	return m.size() * 2
}

// fetch downloads the model and has Ollama take it in. The files stay in the
// cache until that has worked, so that a second try downloads nothing twice.
func (m hubModel) fetch(ctx context.Context, models *assembly.Models, progress func(assembly.Transfer)) error {
	dir := filepath.Join(configs.CachePath(), "hub", strings.ReplaceAll(m.repository, "/", "--"))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files, done := assembly.ModelFiles{Digests: map[string]string{}}, int64(0)
	for _, file := range m.files {
		path := filepath.Join(dir, file.Path)
		digest, err := download(ctx, m.repository, file, path, func(bytes int64) {
			progress(assembly.Transfer{Step: "downloading", Done: done + bytes, Total: m.size()})
		})
		if err != nil {
			return fmt.Errorf("cannot download %s: %w; the same command goes on from here", file.Path, err)
		}
		files.Digests[path], done = digest, done+file.Size
	}
	if err := m.prepare(ctx, dir, &files, progress); err != nil {
		return fmt.Errorf("cannot convert %s: %w; name a repository with a GGUF file of it instead (the download is kept in %s)", m.repository, err, dir)
	}
	if err := models.Create(ctx, m.tag(), files, progress); err != nil {
		return fmt.Errorf("Ollama cannot import %s: %w; name a repository with a GGUF file of it instead (the download is kept in %s)", //nolint:staticcheck // a name
			m.repository, err, dir)
	}
	return os.RemoveAll(dir)
}

// prepare settles who converts the files, and the chat format.
func (m hubModel) prepare(ctx context.Context, dir string, files *assembly.ModelFiles, progress func(assembly.Transfer)) (err error) {
	if strings.HasPrefix(m.tag(), "ibm-granite/granite-3.") {
		files.Template, files.Stop = granite.Template, []string{granite.Stop}
	}
	switch {
	case m.chatML:
		files.Template, files.Stop = chatML, []string{"<|im_start|>", "<|im_end|>"}
	case !m.convert:
	case granite.Holds(dir):
		files.Template, files.Stop = granite.Template, []string{granite.Stop}
		files.Digests, err = m.convertGranite(ctx, dir, progress)
	case usesChatML(dir):
		files.Quantize, files.Template, files.Stop = quantization, chatML, []string{"<|im_start|>", "<|im_end|>"}
	default:
		files.Quantize = quantization
	}
	return err
}

func (m hubModel) convertGranite(ctx context.Context, dir string, progress func(assembly.Transfer)) (digests map[string]string, err error) {
	file, err := os.Create(filepath.Join(dir, "converted.gguf"))
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	err = granite.Convert(ctx, dir, filepath.Base(m.repository), io.MultiWriter(file, hash), func(done, of int) {
		progress(assembly.Transfer{Step: "converting", Done: m.size() * int64(done) / int64(of), Total: m.size()})
	})
	return map[string]string{file.Name(): hex.EncodeToString(hash.Sum(nil))}, errors.Join(err, file.Close())
}

func usesChatML(dir string) bool {
	config, _ := os.ReadFile(filepath.Join(dir, "tokenizer_config.json")) // a repository has its template in either file, or has none
	file, _ := os.ReadFile(filepath.Join(dir, "chat_template.jinja"))
	return strings.Contains(chatTemplate(config, file), "<|im_start|>")
}
