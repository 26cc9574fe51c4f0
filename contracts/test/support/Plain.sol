// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Prover} from "./Tree.sol";

/// @notice Slow, obvious twins of the libraries: one word at a time, and no assembly.
library Plain {
    /// @notice The steps of RFC 9162, 2.1.3.2.
    function rootFromPath(bytes32 leaf, uint64 index, uint64 size, bytes32[] calldata path)
        internal
        pure
        returns (bool, bytes32)
    {
        if (index >= size) return (false, 0);
        uint64 last = size - 1;
        for (uint256 i = 0; i < path.length; ++i) {
            if (last == 0) return (false, 0);
            if (index % 2 == 1 || index == last) {
                leaf = Prover.node(path[i], leaf);
                while (index % 2 == 0 && index != 0) (index, last) = (index / 2, last / 2);
            } else {
                leaf = Prover.node(leaf, path[i]);
            }
            (index, last) = (index / 2, last / 2);
        }
        return last == 0 ? (true, leaf) : (false, bytes32(0));
    }

    /// @notice The steps of RFC 9162, 2.1.4.2, for `0 < oldSize < newSize`: the two roots that `proof` leads to.
    function rootsFromProof(uint64 oldSize, bytes32 oldRoot, uint64 newSize, bytes32[] memory proof)
        internal
        pure
        returns (bool fits, bytes32 oldNode, bytes32 newNode)
    {
        if (proof.length == 0) return (false, 0, 0);
        uint256 i = 0;
        oldNode = newNode = oldSize & (oldSize - 1) == 0 ? oldRoot : proof[i++];
        (uint64 index, uint64 last) = (oldSize - 1, newSize - 1);
        while (index % 2 == 1) (index, last) = (index / 2, last / 2);
        for (; i < proof.length; ++i) {
            if (last == 0) return (false, oldNode, newNode);
            if (index % 2 == 1 || index == last) {
                oldNode = Prover.node(proof[i], oldNode);
                newNode = Prover.node(proof[i], newNode);
                while (index % 2 == 0 && index != 0) (index, last) = (index / 2, last / 2);
            } else {
                newNode = Prover.node(newNode, proof[i]);
            }
            (index, last) = (index / 2, last / 2);
        }
        fits = last == 0;
    }

    function blake3(bytes memory input) internal pure returns (bytes32 hash) {
        // forgefmt: disable-next-item
        uint32[16] memory v = [
            0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
            0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0, 0, uint32(input.length), 11
        ];
        uint8[16] memory schedule = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
        uint32[16] memory m;
        for (uint32 i = 0; i < input.length; ++i) {
            m[i / 4] |= uint32(uint8(input[i])) << (8 * (i % 4));
        }
        for (uint256 round = 0; round < 7; ++round) {
            for (uint256 i = 0; i < 4; ++i) {
                _g(v, [i, 4 + i, 8 + i, 12 + i], m[2 * i], m[2 * i + 1]);
            }
            for (uint256 i = 0; i < 4; ++i) {
                _g(v, [i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4], m[8 + 2 * i], m[9 + 2 * i]);
            }
            uint32[16] memory next;
            for (uint256 i = 0; i < 16; ++i) {
                next[i] = m[schedule[i]];
            }
            m = next;
        }
        for (uint256 i = 0; i < 32; ++i) {
            hash = (hash << 8) | bytes32(uint256((v[i / 4] ^ v[8 + i / 4]) >> (8 * (i % 4))) & 0xff);
        }
    }

    function _g(uint32[16] memory v, uint256[4] memory cells, uint32 x, uint32 y) private pure {
        (uint256 a, uint256 b, uint256 c, uint256 d) = (cells[0], cells[1], cells[2], cells[3]);
        unchecked {
            v[a] += v[b] + x;
            v[d] = _rotate(v[d] ^ v[a], 16);
            v[c] += v[d];
            v[b] = _rotate(v[b] ^ v[c], 12);
            v[a] += v[b] + y;
            v[d] = _rotate(v[d] ^ v[a], 8);
            v[c] += v[d];
            v[b] = _rotate(v[b] ^ v[c], 7);
        }
    }

    function _rotate(uint32 word, uint32 bits) private pure returns (uint32) {
        return (word >> bits) | (word << (32 - bits));
    }
}
