// Package catalogue lists the 13 public benchmark sets of label enhancement, and downloads them.
package catalogue

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
)

// Source is the folder that holds the sets, at a fixed commit of the GLLE authors' repository.
const Source = "https://raw.githubusercontent.com/palm-ml/GLLE/bfc0287bec235b8b83748074bfee7582bf48689b/LDL_DataSets"

// Terms is what a user should know of all the sets.
const Terms = "The files come from github.com/palm-ml/GLLE (Xu, Liu and Geng), which states no licence for them. " +
	"Cite each set's authors, and do not redistribute the files."

// Set is a MAT file with features, 0/1 labels and true distributions.
type Set struct {
	Name     string `json:"name"`
	Rows     int    `json:"rows"`
	Features int    `json:"features"`
	Labels   int    `json:"labels"`
	// Credit names those who collected the data, and those who made distributions of it.
	Credit string `json:"credit"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// Sets returns the sets in the paper's order.
func Sets() []Set {
	const (
		movie  = "Geng and Hou 2015"
		bu3dfe = "Yin et al. 2006; Geng 2016"
		jaffe  = "Lyons et al. 1998; Geng 2016"
		yeast  = "Eisen et al. 1998; Geng 2016"
	)
	return []Set{
		{"Movie", 7755, 1869, 5, movie, 686995, "04e9b7dde3063f77c97a35750a6c34ba6b333818b36861fa44254b8a85d860ee"},
		{"SBU_3DFE", 2500, 243, 6, bu3dfe, 2944952, "1e2d9890060b19058620973f63c488890eda86c6b75b126437ceda21d9d80360"},
		{"SJAFFE", 213, 243, 6, jaffe, 100904, "f15cc5231fa24e76a27c47018b0445d16808cb8ea236f606c368b5c8934259a1"},
		{"Yeast_alpha", 2465, 24, 18, yeast, 654228, "17d69ea2fd9ffaeb1313022830582df2f8fc4859dce0110558b6c2a6343d0021"},
		{"Yeast_cdc", 2465, 24, 15, yeast, 597233, "c8aa3ac4d81f1c0740580a9155ec835612f21489f0c62e05a2362a075a07dccb"},
		{"Yeast_cold", 2465, 24, 4, yeast, 391396, "1df7b5b76588386b6ca1c20a7633f13fee5fa4e539a7e1162047a6f675fb3703"},
		{"Yeast_diau", 2465, 24, 7, yeast, 447650, "b65c390300d2add6ece87f2f6224bae9fc4d9f415212f9d23a666fa0fdd5e082"},
		{"Yeast_dtt", 2465, 24, 4, yeast, 391057, "3953e32c65e33add16017af596d69dbae281a50a7556b5d9a2078fa6f0416b4b"},
		{"Yeast_elu", 2465, 24, 14, yeast, 578236, "6b807219f8637fec09681b00a247ba4d61ae94b6231b1b6813aff2f6f459b1d3"},
		{"Yeast_heat", 2465, 24, 6, yeast, 429008, "6923c8c0e7d3d6d37c7c250319335a9dfec5fffc10c34aa587460f4191a4d75e"},
		{"Yeast_spo", 2465, 24, 6, yeast, 429387, "6fb5578c656e939032c920f0ce7f2cc88d249a4a15f8886d4d03fb4159832b28"},
		{"Yeast_spo5", 2465, 24, 3, yeast, 372612, "dc91002e9fcfc4fd2adefc0fe00e3b1c23bf0e07e061b3ba1f335349956cb857"},
		{"Yeast_spoem", 2465, 24, 2, yeast, 353599, "6ca5977fdd92be50463f94a901fee07594e6f0f1853363b7b579ace2eae5ecf2"},
	}
}

// File returns the name of the set's file, at the source and on disk.
func (s Set) File() string { return s.Name + "_binary.mat" }

// IsAt reports whether the file at path is this set, byte for byte.
func (s Set) IsAt(path string) bool {
	if info, err := os.Stat(path); err != nil || info.Size() != s.Bytes {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == s.SHA256
}

// Folder returns the folder in the user's cache where the sets are kept by default.
func Folder() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "clip2le", "data"), err
}
