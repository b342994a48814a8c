package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server"
)

func (w world) openAPI() *openapi3.T {
	document, err := openapi3.NewLoader().LoadFromData([]byte(w.get("/v1/openapi.yaml").ok()))
	require.NoError(w.t, err)
	require.NoError(w.t, document.Validate(w.t.Context()))
	return document
}

func TestOpenAPIListsExactlyTheRoutes(t *testing.T) {
	w := newWorld(t, server.Config{})
	paths, routes := w.openAPI().Paths.Map(), w.Routes()
	require.Equal(t, slices.Sorted(maps.Keys(routes)), slices.Sorted(maps.Keys(paths)))
	for path, item := range paths {
		require.ElementsMatch(t, routes[path].Methods, slices.Collect(maps.Keys(item.Operations())), path)
		if routes[path].Query == nil {
			continue
		}
		var query []string
		for _, parameter := range slices.Concat(item.Parameters, item.Get.Parameters) {
			if parameter.Value.In == openapi3.ParameterInQuery {
				query = append(query, parameter.Value.Name)
			}
		}
		require.ElementsMatch(t, routes[path].Query, query, path)
	}
}

// Each operation's example is sent with the token, and then without.
func TestAnswersAreAsOpenAPISays(t *testing.T) {
	w := newWorld(t, server.Config{Token: "sesame"}).withSeries()
	document := newWorld(t, server.Config{}).openAPI()
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			route := &routers.Route{Spec: document, Path: path, PathItem: item, Method: method, Operation: operation}
			for _, response := range operation.Responses.Map() {
				for _, media := range response.Value.Content {
					forbidOtherFields(media.Schema)
				}
			}
			input := exampleOf(t, route)
			require.NoError(t, openapi3filter.ValidateRequest(t.Context(), input), "%s %s", method, path)
			for _, token := range []string{"sesame", ""} {
				request := exampleOf(t, route).Request
				request.Header.Set("Authorization", "Bearer "+token)
				got := w.do(request)
				open := operation.Security != nil && len(*operation.Security) == 0
				alwaysOK := strings.HasPrefix(path, "/tinyid/")
				require.Equal(t, token != "" || open || alwaysOK, got.Code == http.StatusOK, "%s %s: %s", method, path, got.Body)
				require.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
					RequestValidationInput: input, Status: got.Code, Header: got.Header(), Body: io.NopCloser(got.Body),
				}), "%s %s", method, path)
			}
		}
	}
}

// forbidOtherFields makes a field that the file leaves out fail the test. The
// file itself allows them, so that later releases may add some.
func forbidOtherFields(schema *openapi3.SchemaRef) {
	if schema == nil {
		return
	}
	if len(schema.Value.Properties) > 0 {
		schema.Value.WithoutAdditionalProperties()
	}
	forbidOtherFields(schema.Value.Items)
	for _, property := range schema.Value.Properties {
		forbidOtherFields(property)
	}
}

func exampleOf(t *testing.T, route *routers.Route) *openapi3filter.RequestValidationInput {
	path, query, inPath := route.Path, url.Values{}, map[string]string{}
	for _, parameter := range slices.Concat(route.PathItem.Parameters, route.Operation.Parameters) {
		name, example := parameter.Value.Name, fmt.Sprint(parameter.Value.Example)
		if number, ok := parameter.Value.Example.(float64); ok {
			example = fmt.Sprint(int64(number))
		}
		if parameter.Value.In == openapi3.ParameterInPath {
			path, inPath[name] = strings.Replace(path, "{"+name+"}", example, 1), example
		} else {
			query.Set(name, example)
		}
	}
	request := httptest.NewRequest(route.Method, path+"?"+query.Encode(), nil)
	if body := route.Operation.RequestBody; body != nil {
		example, err := json.Marshal(body.Value.Content.Get("application/json").Example)
		require.NoError(t, err)
		request = httptest.NewRequest(route.Method, path, bytes.NewReader(example))
		request.Header.Set("Content-Type", "application/json")
	}
	return &openapi3filter.RequestValidationInput{
		Request: request, PathParams: inPath, Route: route,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
}
