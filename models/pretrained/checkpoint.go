package pretrained

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/clip2le/clip2le/models/pretrained/internal/safetensors"
)

// checkpoint is a model's weights, in one safetensors file or in shards. The files stay open.
type checkpoint struct {
	// name is [safetensorsFile] or [shardIndexFile].
	name    string
	tensors map[string]safetensors.Tensor
	open    []*os.File
}

func openCheckpoint(ctx context.Context, files *source) (*checkpoint, error) {
	name, shards, err := findShards(ctx, files)
	if err != nil {
		return nil, err
	}
	c := &checkpoint{name: name, tensors: map[string]safetensors.Tensor{}}
	for _, shard := range shards {
		if err := c.add(ctx, files, shard); err != nil {
			return nil, errors.Join(err, c.close())
		}
	}
	return c, nil
}

// findShards prefers a whole file to an index, as the transformers library does.
func findShards(ctx context.Context, files *source) (name string, shards []string, err error) {
	_, wholeErr := files.path(ctx, safetensorsFile)
	if !isUnavailable(wholeErr) {
		return safetensorsFile, []string{safetensorsFile}, wholeErr
	}
	content, err := files.read(ctx, shardIndexFile)
	if isUnavailable(err) {
		return "", nil, wholeErr
	}
	if err != nil {
		return "", nil, err
	}
	var index struct {
		Files map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(content, &index); err != nil {
		return "", nil, fmt.Errorf("%s: %w", shardIndexFile, err)
	}
	return shardIndexFile, slices.Compact(slices.Sorted(maps.Values(index.Files))), nil
}

func (c *checkpoint) add(ctx context.Context, files *source, shard string) error {
	path, err := files.path(ctx, shard)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	c.open = append(c.open, file)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	tensors, err := safetensors.Parse(file, info.Size())
	if err != nil {
		return fmt.Errorf("%s: %w", shard, err)
	}
	maps.Copy(c.tensors, tensors)
	return nil
}

func (c *checkpoint) close() (err error) {
	for _, file := range c.open {
		err = errors.Join(err, file.Close())
	}
	return err
}
