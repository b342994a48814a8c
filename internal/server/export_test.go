package server

import "github.com/idalloc/idalloc/internal/server/tokens"

// RouteInfo is a route as the OpenAPI file must have it.
type RouteInfo struct {
	Methods, Query []string
	Right          tokens.Rights
}

func (s *Server) Routes() map[string]RouteInfo {
	all := map[string]RouteInfo{}
	for _, route := range s.routes(nil) {
		all[route.path] = RouteInfo{route.methods, route.query, route.right}
	}
	return all
}
