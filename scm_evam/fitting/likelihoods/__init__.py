"""The likelihood of samples, trees and pairs, on the states that they can have passed through."""
